import java.io.File;
import weka.classifiers.rules.PART;
import weka.core.Instances;
import weka.core.converters.CSVLoader;

/**
 * Usage: WekaRules TABLE.csv SECONDS. Prints PART's best time over about that many seconds, and
 * its accuracy on every tenth row when it is trained on the others.
 */
public class WekaRules {
    public static void main(String[] arguments) throws Exception {
        CSVLoader loader = new CSVLoader();
        loader.setSource(new File(arguments[0]));
        Instances table = loader.getDataSet();
        table.setClassIndex(table.numAttributes() - 1);

        long best = Long.MAX_VALUE;
        long stop = System.nanoTime() + (long) (Double.parseDouble(arguments[1]) * 1e9);
        do {
            long start = System.nanoTime();
            new PART().buildClassifier(table);
            best = Math.min(best, System.nanoTime() - start);
        } while (System.nanoTime() < stop);

        Instances train = new Instances(table, 0), test = new Instances(table, 0);
        for (int row = 0; row < table.numInstances(); row++) {
            (row % 10 == 0 ? test : train).add(table.instance(row));
        }
        PART rules = new PART();
        rules.buildClassifier(train);
        double right = 0;
        for (int row = 0; row < test.numInstances(); row++) {
            if (rules.classifyInstance(test.instance(row)) == test.instance(row).classValue()) {
                right++;
            }
        }
        System.out.println(best / 1e9 + " " + right / test.numInstances());
    }
}
