lanewise_layer(findings USES lanewise_results)
