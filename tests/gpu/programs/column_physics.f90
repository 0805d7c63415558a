! Device routines in a file of their own, which the GPU's samples cannot see into.
module column_physics
  implicit none
contains
  subroutine condense(x, turns)
    !$acc routine seq
    real(8), intent(inout) :: x
    integer, value :: turns
    integer :: k
    do k = 1, turns; x = 1d0 / (x + 1.5d0); end do
  end subroutine

  subroutine evaporate(x, turns)
    !$acc routine seq
    real(8), intent(inout) :: x
    integer, value :: turns
    integer :: k
    do k = 1, turns; x = exp(-x); end do
  end subroutine
end module
