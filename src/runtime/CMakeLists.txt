lanewise_layer(runtime USES lanewise_session)
