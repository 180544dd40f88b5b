# Each NAME_fuzzer.cpp is a libFuzzer target. With LANEWISE_FUZZ (clang) it links libFuzzer; otherwise it links a driver
# that mutates the seeds in a fixed way, and is a test.
function(lanewise_fuzzer name)
  cmake_parse_arguments(FUZZER "" "RUNS" "USES;SEEDS" ${ARGN})
  add_executable(fuzz_${name} ${name}_fuzzer.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${FUZZER_USES})
  if(LANEWISE_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(fuzz_${name} PRIVATE seeded_driver)
    file(GLOB seeds ${FUZZER_SEEDS})
    add_test(NAME fuzz_${name} COMMAND fuzz_${name} ${FUZZER_RUNS} ${seeds})
  endif()
endfunction()

add_library(seeded_driver STATIC seeded_driver.cpp)
target_link_libraries(seeded_driver PRIVATE lanewise_base)

lanewise_fuzzer(listing USES lanewise_session RUNS 4000 SEEDS ../listings/*sm[0-9]* ../listings/damage_* ../analyze/*.sass)
lanewise_fuzzer(npy USES lanewise_load RUNS 20000 SEEDS seeds/*.npy)
lanewise_fuzzer(amd USES lanewise_isa RUNS 4000 SEEDS ../listings/*.isa ../listings/*.s ../listings/*r600* ../amd/*.isa)
lanewise_fuzzer(binary USES lanewise_load RUNS 10000 SEEDS seeds/*.cubin seeds/*.fatbin)
lanewise_fuzzer(report USES lanewise_report RUNS 4000 SEEDS ../results/version1.json)
lanewise_fuzzer(gpu_file USES lanewise_gpu RUNS 1500 SEEDS ../../gpus/*.toml)
