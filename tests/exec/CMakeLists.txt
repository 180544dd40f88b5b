lanewise_test(exec lanewise_session)
