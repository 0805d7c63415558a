! sweeps STEPS LENGTH: three routines that are one region each, and one that is mostly not.
module grid
  real, allocatable :: a(:)
contains
  subroutine across()
    !$acc parallel loop
    do i = 1, size(a)
      a(i) = sqrt(a(i) + 1)
    end do
  end subroutine
  subroutine along()
    !$acc parallel loop
    do i = 1, size(a)
      a(i) = sqrt(a(i) + 2) / 3
    end do
  end subroutine
  subroutine up()
    !$acc parallel loop
    do i = 1, size(a)
      a(i) = a(i) + 1
    end do
  end subroutine
  subroutine mixed()
    do i = 2, size(a)
      a(i) = sqrt(a(i - 1) + 1)
    end do
    !$acc parallel loop
    do i = 1, size(a)
      a(i) = a(i) * 0.5
    end do
  end subroutine
end module

program sweeps
  use grid
  character(20) :: word
  integer :: steps, length

  call get_command_argument(1, word)
  read (word, *) steps
  call get_command_argument(2, word)
  read (word, *) length
  allocate (a(length), source=1.0)
  do j = 1, steps
    call across()
    call along()
    call up()
    if (length > 100) call mixed()
  end do
  call cpu_time(seconds)
  print '(a, f10.6)', 'sweeps 0 ', seconds
end program
