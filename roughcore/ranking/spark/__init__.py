"""The rankings on Apache Spark. pyspark and pyarrow are imported only where they are used."""

from roughcore.ranking.spark.files import read_spark_table
from roughcore.ranking.spark.table import SparkTable

__all__ = ["SparkTable", "read_spark_table"]
