! A kernel that spends nearly all its time in the routines of column_physics.f90.
program column_model
  use column_physics
  implicit none
  integer, parameter :: n = 2**22
  real(8), allocatable :: a(:)
  real(8) :: x
  integer :: step, i, turns

  allocate (a(n), source=1d0)
  turns = 200 + command_argument_count()
  !$acc data copy(a)
  do step = 1, 20
    !$acc parallel loop gang vector present(a) private(x)
    do i = 1, n
      x = a(i)
      call condense(x, turns)
      call evaporate(x, turns / 20)
      a(i) = x
    end do
  end do
  !$acc end data
  print '(a, f0.4)', 'result ', a(1)
end program
