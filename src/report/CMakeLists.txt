include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

lanewise_layer(report USES lanewise_results)
file(GLOB page_files CONFIGURE_DEPENDS page/*)
lanewise_embed(lanewise_report page_files ${page_files})
