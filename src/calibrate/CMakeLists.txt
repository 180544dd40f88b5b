lanewise_layer(calibrate USES lanewise_load)
