import java.io.File;
import weka.core.Instances;
import weka.core.converters.CSVLoader;
import weka.filters.Filter;
import weka.filters.supervised.attribute.Discretize;
import weka.filters.unsupervised.attribute.NumericToNominal;

/** Usage: WekaCuts TABLE.csv ROUNDS. Prints Weka's best time, then each attribute's MDL cuts. */
public class WekaCuts {
    public static void main(String[] arguments) throws Exception {
        CSVLoader loader = new CSVLoader();
        loader.setSource(new File(arguments[0]));
        Instances table = loader.getDataSet();
        NumericToNominal classes = new NumericToNominal();
        classes.setAttributeIndices("last");
        classes.setInputFormat(table);
        table = Filter.useFilter(table, classes);
        table.setClassIndex(table.numAttributes() - 1);

        Discretize filter = null;
        long best = Long.MAX_VALUE;
        for (int round = 0; round < Integer.parseInt(arguments[1]); round++) {
            long start = System.nanoTime();
            filter = new Discretize();
            filter.setInputFormat(table);
            Filter.useFilter(table, filter);
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println(best / 1e9);
        for (int attribute = 0; attribute < table.classIndex(); attribute++) {
            double[] cuts = filter.getCutPoints(attribute);
            for (double cut : cuts == null ? new double[0] : cuts) {
                System.out.print(cut + " ");
            }
            System.out.println();
        }
    }
}
