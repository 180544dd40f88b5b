lanewise_layer(session USES lanewise_findings)
