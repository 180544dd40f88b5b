lanewise_layer(report USES lanewise_results)
