! region_loop COUNT: runs one tiny OpenACC region so many times. Each copies 800 bytes both ways.
program region_loop
  implicit none
  real :: a(200)
  character(20) :: argument
  integer :: count, region

  call get_command_argument(1, argument)
  read (argument, *) count
  a = 1
  do region = 1, count
    call tiny(a, size(a))
  end do
end program region_loop

subroutine tiny(a, n)
  implicit none
  integer :: n, i
  real :: a(n)

  !$acc parallel loop
  do i = 1, n
    a(i) = a(i) * 0.999 + 1
  end do
end subroutine tiny
