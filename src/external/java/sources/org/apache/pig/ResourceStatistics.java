package org.apache.pig;

/** snout never asks for statistics. */
public class ResourceStatistics {}
