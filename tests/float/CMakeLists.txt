pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr)
lanewise_test(float lanewise_exec PkgConfig::mpfr)
