package snout;

import java.util.Map;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.pig.FuncSpec;
import org.apache.pig.backend.executionengine.ExecException;
import org.apache.pig.backend.hadoop.executionengine.mapReduceLayer.PigMapReduce;
import org.apache.pig.data.DataType;
import org.apache.pig.data.Tuple;
import org.apache.pig.impl.PigContext;
import org.apache.pig.impl.util.UDFContext;

/** A use of a class in a script, and what was made of it. */
abstract class Instance {
    final UDFContext context = new UDFContext();
    final Configuration settings = new Configuration();
    FuncSpec spec;
    String signature;

    /** Takes the kind of use, the class, DEFINE's arguments, the signature and the settings. */
    static Instance open(Tuple request) throws Exception {
        Object kind = request.get(0);
        Instance instance = kind.equals("function") ? new Evaluating()
                : kind.equals("loader")             ? new Loading()
                                                    : new Storing();
        instance.spec = new FuncSpec((String) request.get(1), ((Tuple) request.get(2)).getAll().toArray(new String[0]));
        instance.signature = (String) request.get(3);
        Properties properties = new Properties();
        for (Map.Entry<String, Object> setting : DataType.toMap(request.get(4)).entrySet()) {
            instance.settings.set(setting.getKey(), (String) setting.getValue());
            properties.put(setting.getKey(), setting.getValue());
        }
        instance.context.setClientSystemProps(properties);
        UDFContext.setUdfContext(instance.context);
        Libraries.setDefaultZone(instance.settings.get("pig.datetime.default.tz"));
        return instance;
    }

    abstract Object handle(String request, Tuple arguments) throws Exception;

    <T> T create(Class<T> kind) throws Exception {
        Object made = PigContext.instantiate(spec);
        if (!kind.isInstance(made)) {
            throw new ExecException(
                    spec.getClassName() + " is no " + kind.getSimpleName() + ", so it cannot be used here");
        }
        return kind.cast(made);
    }

    /** Ends the planning, in which Pig has no job yet. */
    void startJob(Configuration job) {
        context.addJobConf(job);
        PigMapReduce.sJobConf = job;
        PigMapReduce.sJobConfInternal.set(job);
    }
}
