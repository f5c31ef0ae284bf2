<staging>
  <function name="fnOnLegacy" type="decision">SELECT billing = 'legacy' FROM customer</function>
  <function name="fnOnCurrent" type="decision">SELECT billing = 'current' FROM customer</function>

  <!-- waive source-available: invoices are not streamed, so they must be read from their systems -->
  <!-- waive source-decision: invoices are to be read again at every sync, not only the first -->
  <!-- waive source-extraction: no connection is named "source", so nothing is extracted -->
  <lu name="Customer">
    <table name="customer" source="public.customer" key="id"/>
    <localTable name="invoice" key="number">
      <column name="number" type="text"/>
      <column name="cents" type="integer"/>
      <population name="legacy" connection="legacy" decision="fnOnLegacy" whenRefused="remove">
        SELECT bill_no AS number, amount AS cents FROM bill WHERE account = :iid
      </population>
      <population name="current" connection="current" decision="fnOnCurrent" whenRefused="remove">
        SELECT number, cents FROM invoice WHERE customer_id = :iid
      </population>
    </localTable>
  </lu>
</staging>
