! Kernels whose time is shared out in a known way: two loops of 9 to 1, and two inlined device
! routines of 3 to 1. The counts come at run time, so that the compiler treats both parts alike.
module recurrences
  implicit none
contains
  subroutine settle(x, turns)
    !$acc routine seq
    real(8), intent(inout) :: x
    integer, value :: turns
    integer :: k
    do k = 1, turns; x = 1d0 / (x + 1.5d0); end do
  end subroutine

  subroutine polish(x, turns)
    !$acc routine seq
    real(8), intent(inout) :: x
    integer, value :: turns
    integer :: k
    do k = 1, turns; x = 1d0 / (x + 2.5d0); end do
  end subroutine

  subroutine two_loops(a, n, long, short)
    integer, value :: n, long, short
    real(8), intent(inout) :: a(n)
    real(8) :: x
    integer :: i, k
    !$acc parallel loop gang vector present(a) private(x)
    do i = 1, n
      x = a(i)
      do k = 1, long; x = 1d0 / (x + 3.5d0); end do   ! nine parts
      do k = 1, short; x = 1d0 / (x + 4.5d0); end do  ! one part
      a(i) = x
    end do
  end subroutine

  subroutine two_routines(a, n, long, short)
    integer, value :: n, long, short
    real(8), intent(inout) :: a(n)
    real(8) :: x
    integer :: i
    !$acc parallel loop gang vector present(a) private(x)
    do i = 1, n
      x = a(i)
      call settle(x, long)
      call polish(x, short)
      a(i) = x
    end do
  end subroutine
end module

program kernel_lines
  use recurrences
  implicit none
  integer, parameter :: n = 2**22
  real(8), allocatable :: a(:)
  integer :: step, steps, unit
  integer(8) :: start, finish, rate
  character(16) :: text

  steps = 50
  if (command_argument_count() > 0) then
    call get_command_argument(1, text)
    read (text, *) steps
  end if
  unit = merge(40, 0, steps > 0)
  allocate (a(n), source=1d0)
  !$acc data copy(a)
  call two_loops(a, n, 9 * unit, unit)
  call two_routines(a, n, 6 * unit, 2 * unit)
  call system_clock(start, rate)
  do step = 1, steps
    call two_loops(a, n, 9 * unit, unit)
    call two_routines(a, n, 6 * unit, 2 * unit)
  end do
  call system_clock(finish)
  !$acc end data
  print '(a, f0.2)', 'microseconds ', 1d6 * (finish - start) / rate / max(2 * steps, 1)
  print '(a, i0)', 'expect two_loops kernels ', steps + 1
  print '(a, i0)', 'expect two_routines kernels ', steps + 1
end program
