package org.apache.pig.impl.util;

public interface Spillable {
    long spill();
    long getMemorySize();
}
