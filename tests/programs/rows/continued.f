      program continued
      real a(100)
      a = 1
c$acc data
c     A comment may stand between the lines.
c$acc&  copy(a)
!$acc parallel loop
!$acc+  present(a)
!$acc1  gang
      do 10 i = 1, 100
        a(i) = a(i) + i
 10   continue
*$acc update
*$acc&  host(a)
c$acc end data
      print *, a(1)
      end
