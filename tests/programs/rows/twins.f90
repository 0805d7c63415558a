! Pairs of routines with equal bodies. In each, the one that ends in "long" does ten times the work.
module fluxes
  implicit none
contains
  subroutine flux_short(n, s)
    integer :: n, i
    real(8) :: s
    do i = 1, n
      s = sqrt(s + 3) * sin(s) + 2
    end do
  end subroutine

  subroutine flux_long(n, s)
    integer :: n, i
    real(8) :: s
    do i = 1, n
      s = sqrt(s + 3) * sin(s) + 2
    end do
  end subroutine
end module

subroutine source_long(n, s)
  real(8) :: s
  do i = 1, n
    s = sqrt(s + 4) * cos(s) + 2
  end do
end subroutine

subroutine source_short(n, s)
  real(8) :: s
  do i = 1, n
    s = sqrt(s + 4) * cos(s) + 2
  end do
end subroutine

program twins
  use fluxes
  real(8) :: s = 1

  do k = 1, 2
    call flux_short(400000 + k, s)
    call flux_long(4000000 + k, s)
    call source_short(400000 + k, s)
    call source_long(4000000 + k, s)
    call inner_short(400000 + k)
    call inner_long(4000000 + k)
  end do
  print *, s
contains
  subroutine inner_short(n)
    do i = 1, n
      s = sqrt(s + 5) * cos(s) + 2
    end do
  end subroutine

  subroutine inner_long(n)
    do i = 1, n
      s = sqrt(s + 5) * cos(s) + 2
    end do
  end subroutine
end program
