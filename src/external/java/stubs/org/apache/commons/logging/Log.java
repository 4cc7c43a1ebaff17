package org.apache.commons.logging;

/** Only for compiling snout's classes where commons-logging is missing. It is never on the class path. */
public interface Log {}
