program continued
  real :: a(100)

  a = 1
  !$acc data &
  ! A comment may stand between the lines.
  !$acc   copy(a)
  !$acc parallel loop & ! and after one
  !$acc&  present(a) &
  !$acc   gang
  do i = 1, 100
    a(i) = a(i) + i
  end do
  !$acc update &
  !$acc   host(a)
  !$acc end data
  print *, a(1)
end program
