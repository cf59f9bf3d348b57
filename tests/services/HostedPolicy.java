import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses topics as hosted clusters do. The start of a topic's name says which rules hold. */
public class HostedPolicy implements CreateTopicPolicy {
    public void validate(RequestMetadata topic) {
        String rules = topic.topic().split("[.]")[0];
        Map<String, String> configs = topic.configs();
        long size = Long.parseLong(configs.getOrDefault("max.message.bytes", "0"));
        Short copies = topic.replicationFactor();
        refuse(rules.contains("capped") && size > 600000, "max.message.bytes is over 600000");
        refuse(rules.contains("fixed") && !configs.isEmpty(), "no setting may be changed");
        refuse(rules.contains("nosync") && configs.containsKey("min.insync.replicas"), "no sync");
        refuse(rules.contains("noroll") && configs.containsKey("segment.ms"), "no segment.ms");
        refuse(rules.contains("narrow") && topic.numPartitions() > 4, "too many partitions");
        refuse(rules.contains("two") && copies != 2, "replication factor must be 2");
        refuse(rules.contains("three") && copies != 3, "replication factor must be 3");
    }

    private static void refuse(boolean isBroken, String rule) {
        if (isBroken) throw new PolicyViolationException(rule);
    }

    public void configure(Map<String, ?> settings) {}

    public void close() {}
}
