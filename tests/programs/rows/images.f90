module sums
  real(8) :: shared[*]
contains
  subroutine total(s)
    real(8) :: s

    call co_sum(s)
    shared = s
  end subroutine
end module

program images
  use sums
  real(8) :: s = 1

  call total(s)
end program
