C     FIXED FORM, AS OLD CODES HAVE IT. EACH ROUTINE'S NAME SAYS WHAT ITS KERNEL DOES.
      SUBROUTINE ALONG(A, N)
      REAL A(N, N)
C$ACC PARALLEL LOOP COLLAPSE(2)
      DO 10 J = 1, N
      DO 10 I = 1, N
         A(I, J) = A(I, J) + 1
   10 CONTINUE
      END

      SUBROUTINE ACROSS(A, N)
      REAL A(N, N)
C$ACC PARALLEL LOOP
C$ACC& COLLAPSE(2)
      DO 10 I = 1, N
      DO 10 J = 1, N
         A(I,
     &     J) = A(I, J) + 2
   10 CONTINUE
      END

      SUBROUTINE LONELY(A, N)
      REAL A(N, N)
!$ACC PARALLEL LOOP GANG
      DO J = 1, N
         DO I = 1, N
            A(I, J) = A(I, J) + 3
         END DO
      END DO
      END

      SUBROUTINE NESTED(A, N)
      REAL A(N, N)
!$ACC PARALLEL LOOP GANG
      DO J = 1, N
!$ACC LOOP VECTOR
         DO I = 1, N
            A(I, J) = A(I, J) + 4
         END DO
      END DO
      END

      PROGRAM SCHEDULES
      REAL A(64, 64)
      A = 0
      CALL ALONG(A, 64)
      CALL ACROSS(A, 64)
      CALL LONELY(A, 64)
      CALL NESTED(A, 64)
      END
