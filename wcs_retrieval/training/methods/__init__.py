"""Each method's recipe. A function's parameters are the options that its method takes."""
