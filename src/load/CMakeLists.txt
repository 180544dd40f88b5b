lanewise_layer(load USES lanewise_isa)
