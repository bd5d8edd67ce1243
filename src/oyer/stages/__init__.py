"""The steps of the pipeline. Each reads its inputs, calls the library and writes its outputs."""
