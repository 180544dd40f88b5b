lanewise_layer(results USES lanewise_measure nlohmann_json::nlohmann_json)
