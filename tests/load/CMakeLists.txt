lanewise_test(load lanewise_load)
