lanewise_layer(isa USES lanewise_gpu)
set_source_files_properties(paste.cpp PROPERTIES COMPILE_OPTIONS -fopenmp-simd)
