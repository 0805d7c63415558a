! Calls that gfortran gives the line of the IF, and whose statements do not name the callee.
module naps
  implicit none
  interface rest
    module procedure doze
  end interface
contains
  subroutine doze(status)
    integer, intent(out) :: status
    interface
      integer function usleep(us) bind(c)
        integer, value :: us
      end function
    end interface
    status = usleep(100000)
  end subroutine

  subroutine drive(n)
    integer :: n(:), status

    if (n(1) > 0) then
      print *, n
      call rest(status) ! here
      print *, status
    end if
    if (n(2) > 0) then
      print *, n
      !$ call doze(status) ! here
      print *, status
    end if
  end subroutine

  subroutine generic_only(n)
    integer :: n(:), status
    real :: now

    if (n(1) > 0) then
      call cpu_time(now)
      call rest(status) ! here
      print *, status, now
    end if
  end subroutine
end module

program other_names
  use naps
  call drive([1, 1])
  call generic_only([1])
end program
