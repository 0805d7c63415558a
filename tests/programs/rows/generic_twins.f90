! Equal routines. The call by a generic name does not say which of them it means.
module kernels
  implicit none
  interface relax
    module procedure second
  end interface
contains
  subroutine first(x, n)
    real(8) :: x
    integer :: n, i
    do i = 1, n
      x = x + sin(x + i)
    end do
  end subroutine

  subroutine second(x, n)
    real(8) :: x
    integer :: n, i
    do i = 1, n
      x = x + sin(x + i)
    end do
  end subroutine

  subroutine third(x, n)
    real(8) :: x
    integer :: n, i
    do i = 1, n
      x = x + sin(x + i)
    end do
  end subroutine
end module

program generic_twins
  use kernels
  real(8) :: x = 0
  call first(x, 1000)
  call relax(x, 8000000)
  call third(x, 2000)
  print *, x
end program
