find_package(CUDAToolkit REQUIRED)
lanewise_test(gpu lanewise_gpu)
target_include_directories(test_gpu SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
