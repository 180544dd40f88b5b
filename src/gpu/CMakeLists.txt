lanewise_layer(gpu USES lanewise_base)
