package org.apache.pig;

/** snout pushes no filters into Java loaders, so none is ever made. */
public abstract class Expression {}
