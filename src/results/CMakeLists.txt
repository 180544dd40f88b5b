lanewise_layer(results USES lanewise_measure nlohmann_json::nlohmann_json)
set_source_files_properties(provenance.cpp PROPERTIES COMPILE_DEFINITIONS LANEWISE_VERSION="${PROJECT_VERSION}")
