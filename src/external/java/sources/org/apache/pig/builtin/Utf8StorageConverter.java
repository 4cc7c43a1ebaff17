package org.apache.pig.builtin;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.commons.logging.Log;
import org.apache.pig.LoadCaster;
import org.apache.pig.ResourceSchema.ResourceFieldSchema;
import org.apache.pig.data.BagFactory;
import org.apache.pig.data.DataBag;
import org.apache.pig.data.DataByteArray;
import org.apache.pig.data.DataType;
import org.apache.pig.data.Tuple;
import org.apache.pig.data.TupleFactory;
import org.apache.pig.impl.logicalLayer.schema.Schema;
import org.apache.pig.impl.logicalLayer.schema.Schema.FieldSchema;
import org.joda.time.DateTime;
import snout.Host;
import snout.Libraries;
import snout.Schemas;

/** Reads text as snout's casts do, by asking snout. Plain numbers are read here, to save the trip. */
public class Utf8StorageConverter implements LoadCaster {
    private static final Pattern SMALL_INTEGER = Pattern.compile("-?\\d{1,9}");
    private static final Pattern DECIMAL = Pattern.compile("-?\\d+(\\.\\d+)?");

    protected BagFactory mBagFactory = BagFactory.getInstance();
    protected TupleFactory mTupleFactory = TupleFactory.getInstance();
    protected final Log mLog = Libraries.logFor(getClass());

    @Override
    public String bytesToCharArray(byte[] bytes) throws IOException {
        return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
    }

    @Override
    public Integer bytesToInteger(byte[] bytes) throws IOException {
        return DataType.toInteger(number(bytes, SMALL_INTEGER, DataType.INTEGER));
    }

    @Override
    public Long bytesToLong(byte[] bytes) throws IOException {
        return DataType.toLong(number(bytes, SMALL_INTEGER, DataType.LONG));
    }

    @Override
    public Float bytesToFloat(byte[] bytes) throws IOException {
        return DataType.toFloat(number(bytes, DECIMAL, DataType.FLOAT));
    }

    @Override
    public Double bytesToDouble(byte[] bytes) throws IOException {
        return DataType.toDouble(number(bytes, DECIMAL, DataType.DOUBLE));
    }

    @Override
    public Boolean bytesToBoolean(byte[] bytes) throws IOException {
        return (Boolean) read(bytes, DataType.BOOLEAN, null);
    }

    @Override
    public BigInteger bytesToBigInteger(byte[] bytes) throws IOException {
        return (BigInteger) read(bytes, DataType.BIGINTEGER, null);
    }

    @Override
    public BigDecimal bytesToBigDecimal(byte[] bytes) throws IOException {
        return (BigDecimal) read(bytes, DataType.BIGDECIMAL, null);
    }

    @Override
    public DateTime bytesToDateTime(byte[] bytes) throws IOException {
        return (DateTime) read(bytes, DataType.DATETIME, null);
    }

    @Override
    public Map<String, Object> bytesToMap(byte[] bytes, ResourceFieldSchema field) throws IOException {
        return DataType.toMap(read(bytes, DataType.MAP, field));
    }

    @Override
    public Tuple bytesToTuple(byte[] bytes, ResourceFieldSchema field) throws IOException {
        return (Tuple) read(bytes, DataType.TUPLE, field);
    }

    @Override
    public DataBag bytesToBag(byte[] bytes, ResourceFieldSchema field) throws IOException {
        return (DataBag) read(bytes, DataType.BAG, field);
    }

    public byte[] toBytes(Boolean value) throws IOException {
        return DataType.toBytes(value);
    }

    public byte[] toBytes(Integer value) throws IOException {
        return DataType.toBytes(value);
    }

    public byte[] toBytes(Long value) throws IOException {
        return DataType.toBytes(value);
    }

    public byte[] toBytes(Float value) throws IOException {
        return DataType.toBytes(value);
    }

    public byte[] toBytes(Double value) throws IOException {
        return DataType.toBytes(value);
    }

    public byte[] toBytes(String value) throws IOException {
        return DataType.toBytes(value);
    }

    public byte[] toBytes(DataByteArray value) throws IOException {
        return DataType.toBytes(value);
    }

    public byte[] toBytes(Tuple value) throws IOException {
        return DataType.toBytes(value);
    }

    public byte[] toBytes(DataBag value) throws IOException {
        return DataType.toBytes(value);
    }

    public byte[] toBytes(Map<String, Object> value) throws IOException {
        return DataType.toBytes(value);
    }

    private static Object number(byte[] bytes, Pattern plain, byte type) throws IOException {
        String text = bytes == null ? "" : new String(bytes, StandardCharsets.UTF_8);
        return plain.matcher(text).matches() ? text : read(bytes, type, null);
    }

    private static Object read(byte[] bytes, byte type, ResourceFieldSchema field) throws IOException {
        if (bytes == null || bytes.length == 0) {
            return null;
        }
        Schema inner = field == null ? null : Schema.getPigSchema(field.getSchema());
        return Host.ask(
                "cast", new DataByteArray(bytes), Schemas.toValue(new Schema(new FieldSchema(null, inner, type))));
    }
}
