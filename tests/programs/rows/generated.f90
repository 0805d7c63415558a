! gfortran writes routines to copy and to free these types, both for a module's and a program's.
module grid
  type :: cell
    real(8), allocatable :: values(:)
  end type
  type :: field
    type(cell), allocatable :: cells(:)
  end type
contains
  subroutine snapshot(now)
    class(*), intent(in) :: now
    class(*), allocatable :: copy

    do k = 1, 30
      allocate(copy, source=now)
      deallocate(copy)
    end do
  end subroutine
end module

program generated
  use grid
  type :: tree
    type(tree), allocatable :: next
  end type
  class(field), allocatable :: now
  class(tree), allocatable :: root

  allocate(now, root)
  allocate(now%cells(100000))
  do i = 1, size(now%cells)
    now%cells(i)%values = [1d0, 2d0]
  end do
  call snapshot(now)
  call snapshot(root)
  call snapshot(3)
end program
