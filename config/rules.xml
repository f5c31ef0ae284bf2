<!-- Patch-level rules for one site; give this file as "rules" in iidfinder.ini. The sender has had
     patch 42, and this site has not. iidfinder adds a line here when a rule starts or retires. -->
<rules>
  <!-- The patch renamed a column, -->
  <rule name="client" group="patch-42" table="public.orders"
        operation="modify" column="client_id" to="customer_id"/>

  <!-- replaced a sum of money by a count of cents, -->
  <rule name="total" group="patch-42" table="public.orders"
        operation="modify" column="total" expression=":cents / 100.0"/>
  <rule name="cents" group="patch-42" table="public.orders" operation="remove" column="cents"/>

  <!-- dropped a column that this site's functions read, -->
  <rule name="tier" group="patch-42" table="public.customer"
        operation="add" column="tier" value="standard"/>

  <!-- and added a table. -->
  <rule name="notes" group="patch-42" table="public.note" operation="skip"/>
</rules>
