lanewise_layer(measure USES lanewise_exec)
