pkg_check_modules(binaries REQUIRED IMPORTED_TARGET GLOBAL libelf liblz4 libzstd)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
lanewise_layer(load USES lanewise_isa PkgConfig::binaries)
target_include_directories(lanewise_load SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
