! Triads of known bytes: one of over 0.5 ms, and one too short for the counters. Then arithmetic.
module streams
  implicit none
contains
  subroutine long_triad(a, b, c, n)
    integer, value :: n
    real(8) :: a(n), b(n), c(n)
    integer :: i
    !$acc parallel loop gang vector present(a, b, c)
    do i = 1, n
      a(i) = b(i) + 3 * c(i)
    end do
  end subroutine

  subroutine short_triad(a, b, c, n)
    integer, value :: n
    real(8) :: a(n), b(n), c(n)
    integer :: i
    !$acc parallel loop gang vector present(a, b, c)
    do i = 1, n
      a(i) = b(i) + 2 * c(i)
    end do
  end subroutine

  subroutine polynomial(a, n)
    integer, value :: n
    real(8) :: a(n), x, y
    integer :: i, k
    !$acc parallel loop gang vector present(a) private(x, y)
    do i = 1, n
      x = a(i)
      y = -x
      do k = 1, 1000
        x = x * 0.5d0 + 1
        y = y * 0.25d0 + 1
      end do
      a(i) = x + y
    end do
  end subroutine
end module

program triads
  use streams
  implicit none
  integer, parameter :: n = 2**26
  real(8), allocatable :: a(:), b(:), c(:)
  integer :: step

  allocate (a(n), b(n), c(n), source=1d0)
  !$acc data create(a) copyin(b, c)
  do step = 1, 30
    call long_triad(a, b, c, n)
    call short_triad(a, b, c, n / 64)
    call polynomial(a, n / 16)
  end do
  !$acc end data
  print '(a, i0)', 'bytes ', 3_8 * 8 * n
end program
