pkg_check_modules(highway REQUIRED IMPORTED_TARGET GLOBAL libhwy)
lanewise_layer(exec USES lanewise_load PkgConfig::highway TBB::tbb)

# Three targets on x86: AVX-512, AVX2 and portable vectors of 128 bits. Highway distrusts the last under g++ 12.2
# because of a type-based aliasing bug, which -fno-strict-aliasing avoids; emulated memory needs that flag anyway.
target_compile_definitions(lanewise_exec PRIVATE HWY_BROKEN_EMU128=0
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)")
target_compile_options(lanewise_exec PRIVATE -fno-strict-aliasing -Wno-psabi)
# Generic tuning clears a register's 128 bytes with a string instruction, which is slow to start on every CPU.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(lanewise_exec PRIVATE -mtune=znver2)
endif()
# Highway's per-target includes cannot share a translation unit.
set_target_properties(lanewise_exec PROPERTIES UNITY_BUILD OFF)
