package org.apache.pig;

public abstract class FilterFunc extends EvalFunc<Boolean> {}
