package org.apache.hadoop.fs;

public class LocalFileSystem extends FileSystem {}
