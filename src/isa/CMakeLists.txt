lanewise_layer(isa USES lanewise_gpu)
