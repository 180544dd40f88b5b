pkg_check_modules(highway REQUIRED IMPORTED_TARGET GLOBAL libhwy)
lanewise_layer(exec USES lanewise_load PkgConfig::highway TBB::tbb)
