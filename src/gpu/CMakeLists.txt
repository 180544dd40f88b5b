include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

lanewise_layer(gpu USES lanewise_base)
file(GLOB_RECURSE gpu_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/gpus/*.toml)
lanewise_embed(lanewise_gpu gpu_files ${gpu_files})
