! OpenACC kernels against CUDA's events, on several queues and threads, and left running at STOP.
module timing
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int64
  implicit none
  integer, parameter :: n = 1024, steps = 8000000
  real :: x(n, 4) = 1

  interface
    subroutine create_event(event, flags) bind(c, name='cuEventCreate')
      import
      type(c_ptr) :: event
      integer(c_int), value :: flags
    end subroutine create_event
    subroutine record_event(event, stream) bind(c, name='cuEventRecord')
      import
      type(c_ptr), value :: event, stream
    end subroutine record_event
    subroutine await_event(event) bind(c, name='cuEventSynchronize')
      import
      type(c_ptr), value :: event
    end subroutine await_event
    subroutine elapsed(milliseconds, first, last) bind(c, name='cuEventElapsedTime')
      import
      real(c_float) :: milliseconds
      type(c_ptr), value :: first, last
    end subroutine elapsed
    ! GCC 12 cannot offload a program that also has OpenMP.
    subroutine create_thread(thread, attributes, start, argument) bind(c, name='pthread_create')
      import
      type(c_ptr) :: thread
      type(c_ptr), value :: attributes
      type(c_funptr), value :: start
      integer(c_int) :: argument
    end subroutine create_thread
    subroutine join_thread(thread, result) bind(c, name='pthread_join')
      import
      type(c_ptr), value :: thread, result
    end subroutine join_thread
  end interface
contains
  subroutine grind(value)
    !$acc routine seq
    real, intent(inout) :: value
    integer :: step

    do step = 1, steps
      value = value * 0.99 + 1
    end do
  end subroutine grind

  subroutine synchronous()
    type(c_ptr) :: before, after
    integer(int64) :: start, finish, rate
    real(c_float) :: milliseconds
    integer :: i, repeat

    call create_event(before, 0)
    call create_event(after, 0)
    call record_event(before, c_null_ptr)
    call system_clock(start, rate)
    do repeat = 1, 10
      !$acc parallel loop present(x)
      do i = 1, n
        call grind(x(i, 1))
      end do
    end do
    call system_clock(finish)
    call record_event(after, c_null_ptr)
    call await_event(after)
    call elapsed(milliseconds, before, after)
    print *, 'expect synchronous kernels 10'
    print *, 'expect synchronous regions 10'
    print *, 'expect synchronous kernel_s', milliseconds / 1000, 2
    print *, 'expect synchronous region_s', real(finish - start) / rate, 2
  end subroutine synchronous

  subroutine launcher(queue)
    integer, intent(in) :: queue
    integer :: i

    !$acc parallel loop present(x) async(queue)
    do i = 1, n
      call grind(x(i, queue))
    end do
  end subroutine launcher

  subroutine worker(queue) bind(c)
    integer(c_int), intent(in) :: queue

    call launcher(queue)
    call launcher(queue)
  end subroutine worker

  subroutine waiter()
    !$acc wait
    print *, 'expect waiter kernels 0'
  end subroutine waiter

  subroutine last_words()
    integer :: i, repeat

    print *, 'expect last_words kernels 3'
    do repeat = 1, 3
      !$acc parallel loop present(x) async(1)
      do i = 1, n
        call grind(x(i, 1))
      end do
    end do
  end subroutine last_words
end module timing

program acc_timing
  use timing
  implicit none
  type(c_ptr) :: threads(4)
  integer(c_int) :: queues(4) = [1, 2, 3, 4]
  integer :: i

  !$acc enter data copyin(x)
  call synchronous()
  do i = 1, 4
    call create_thread(threads(i), c_null_ptr, c_funloc(worker), queues(i))
  end do
  do i = 1, 4
    call join_thread(threads(i), c_null_ptr)
  end do
  print *, 'expect launcher kernels 8'
  call waiter()
  call last_words()
  stop
end program acc_timing
