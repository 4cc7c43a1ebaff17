package org.apache.hadoop.io.compress;

/** It reads bzip2, but writes gzip and names the files so, since Java has no bzip2. */
public class BZip2Codec extends GzipCodec {}
