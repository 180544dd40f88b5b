lanewise_test(sass lanewise_isa)
